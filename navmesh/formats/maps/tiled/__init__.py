"""Maps from the Tiled editor: .tmx and .tmj, with their tilesets and templates."""
