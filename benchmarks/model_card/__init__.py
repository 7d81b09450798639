"""Every figure of the model card, from bundles that never saw the site that they score."""
