import streamlit as st

# Streamlit imports this file once for its server, and runs it as a script to draw the first page.
if __name__ == "__main__":
    from blindspot.ui import review_page, shell

    shell.open_page("Review")
    review_page.show()
else:
    from blindspot.ui import server

    app = st.App(__file__, middleware=server.MIDDLEWARE, lifespan=server.open_browser)
