"""Work on many lesions at once, done by jobs that give way to all others."""
