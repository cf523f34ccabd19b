"""Write: what does the summary say?"""
