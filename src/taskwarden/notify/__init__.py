"""Telling people: addressing an alert, wording it, and sending it through each channel."""
