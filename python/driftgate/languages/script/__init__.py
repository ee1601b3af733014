"""TypeScript and JavaScript, and the files that embed them."""
