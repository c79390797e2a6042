"""Everything that writes or authorises. Pages, API, commands and workers all call these."""
