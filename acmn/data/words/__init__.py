"""What acmn knows of English words, whatever the data: their roles, their meanings and other wordings."""
