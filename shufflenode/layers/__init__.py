"""ShuffleNode, DropNode, and faster forms of standard layers."""
