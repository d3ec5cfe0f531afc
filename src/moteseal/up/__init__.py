"""`moteseal up`: a whole site in one process. See docs/operating/up.md."""
