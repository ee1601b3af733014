"""Laya, run natively."""
