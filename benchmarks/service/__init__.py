"""What users wait for in a running service. Run each module from the top of the checkout."""
