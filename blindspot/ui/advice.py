IN_DASHBOARD: dict[str, str] = {}
