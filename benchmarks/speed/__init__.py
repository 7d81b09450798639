"""The service against its peers. Each ratio comes from one run."""
