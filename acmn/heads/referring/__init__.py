"""Referring expressions (Luo and Shakhnarovich 2017): a listener finds a region, a speaker names one."""
