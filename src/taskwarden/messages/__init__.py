"""What people read, in English and Chinese. An agent keeps its own texts in its folder."""
