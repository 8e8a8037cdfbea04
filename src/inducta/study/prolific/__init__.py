"""What a study exchanges with Prolific: signed links, its export of submissions, and payment."""
