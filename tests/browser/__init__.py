"""Tests in a real browser. As a package they share one, and close it before other tests run."""
