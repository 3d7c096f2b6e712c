"""What `lint` checks: a trainer config, a Unity project and recordings. A launch checks the same."""
