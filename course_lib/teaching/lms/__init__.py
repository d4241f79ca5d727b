"""The files that Canvas and Moodle give and take. Nothing here knows of the course."""
