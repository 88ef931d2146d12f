from blindspot.ui import decisions, shell

shell.open_page("Decisions")
decisions.show()
