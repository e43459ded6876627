"""What the text formats share: splitting lines, reading numbers, and writing them."""
