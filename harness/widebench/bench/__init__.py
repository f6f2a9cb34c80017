"""Time and peak memory of each port, beside R and beside the nearest scikit-learn method."""
