"""The matched Choice, Noul and Score suite."""
