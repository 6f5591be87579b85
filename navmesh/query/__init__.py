"""Questions about points and rays, and the working memory that all queries share."""
