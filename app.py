import streamlit as st

from blindspot.ui import review_page, server, shell

# Streamlit imports this file once for its server, and runs it as a script to draw the first page.
if __name__ == "__main__":
    shell.open_page("Review")
    review_page.show()
else:
    app = st.App(__file__, middleware=server.MIDDLEWARE, lifespan=server.open_browser)
