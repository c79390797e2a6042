"""The gate that pseudo-labels must pass: freeze, duel, audit, certificate."""
