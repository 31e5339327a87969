"""Social-media export layouts, and the extraction of posts from their records."""
