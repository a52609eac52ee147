"""The upgrade gate: is NEW slower than OLD, or broken?"""
