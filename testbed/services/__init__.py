"""What lies behind the border router."""
