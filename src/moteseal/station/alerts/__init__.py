"""Watches the database for trouble, and tells of it. See docs/operating/alerts.md."""
