"""Select: which sentences are an aspect's evidence?"""
