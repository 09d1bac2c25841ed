"""UHDDIP, exactly as published."""
