"""Private. Bytes or text in, a Draft with sections and numbered passages out.

Reading starts in files.py, which turns bytes into text, and goes on in reader.py. That has the text
parsed into blocks (markup.py), and finds its title, header, status and options, each in the file of
that name. The package also finds the drafts in a folder (discovery.py), finds quotations in one
(anchors.py), and changes one (edits.py, risk_entries.py and saving.py). It may import core.
"""
