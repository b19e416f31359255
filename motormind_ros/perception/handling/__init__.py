"""Work of several stages on one object: reorienting it, pouring from it, sliding a drawer."""
