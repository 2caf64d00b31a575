"""The customer-support desk."""
