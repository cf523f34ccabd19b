"""Score: how much is each sentence about each aspect?"""
