"""`course upgrade`: bringing a course up to the installed package."""
