# Records alone.
{}
