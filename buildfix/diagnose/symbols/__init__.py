"""Why a symbol is undefined."""
