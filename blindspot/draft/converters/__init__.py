"""HTML, Word and PDF as Markdown, in a program of its own, which converting.py can stop.

A picture becomes `![its caption](picture)`. Words that are left out are counted in a comment at
the end, which unread.py reads. So that it starts quickly, it imports none of Blindspot.
"""
