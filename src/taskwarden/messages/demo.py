"""What `taskwarden demo` says."""

from taskwarden.messages.words import Words

INTRO = Words("Here {stall} s of silence is a stall and {timeout} s a timeout (normally 5 and 10 minutes).\n")
NEXT = Words(
    "\nSee them on the dashboard:  taskwarden demo --serve\n"
    "Watch something of your own:  taskwarden run -- COMMAND"
)

# The goals of its tasks
FINISHES = Words("Write the release notes")
RECOVERS = Words("Crawl the docs site")
HANGS = Words("Migrate the orders table")
CRASHES = Words("Deploy the API to staging")
