"""The process that watches: it drains the spool, judges what is due and delivers."""
