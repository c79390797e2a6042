"""How often a data set whose batches all sit just over the allowed error gets a false certificate.

python -m benchmarks.promise [COUNT]
"""

import sys

from tests.batches import wrong_certificate

if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    wrong = sum(map(wrong_certificate, range(count)))
    print(f"{wrong} of {count} data sets ({wrong / count:.2%}) got a wrong certificate.")
