"""Published and local collections of images, turned into lesion tables and checked."""
