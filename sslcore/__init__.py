"""Semi-supervised and active learning on arrays, and the gate that certifies their labels."""
