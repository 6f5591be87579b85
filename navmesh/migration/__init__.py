"""Opens the pickles of version 0.1.0, which hold that version's private objects.

Each such object is read into a plain record, and the records are turned into today's saved form. `navmesh.pickling`
sends the old modules' names here.
"""
