"""From the paths a user gives to scored episodes."""
