"""What intake keeps track of as it reads transcripts."""
