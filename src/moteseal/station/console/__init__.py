"""The pages that an operator reads. See docs/operating/console.md."""
