"""The app factory, REST routers and pages. No rules live here."""
