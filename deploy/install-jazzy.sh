#!/usr/bin/env bash
# Sets up a trolley on Ubuntu 24.04 with ROS 2 Jazzy: its nodes, the crew's page and its hotspot start at boot.
set -euo pipefail
# shellcheck source=deploy/common.sh
source "$(dirname "$0")/common.sh"

read_options side_by_side "$@"
install_base
install_packages cmake curl g++ make python3-dev

# shellcheck source=/dev/null
if [[ $(source /etc/os-release && echo "$VERSION_CODENAME") == noble ]]; then
    if ! apt-cache show ros-jazzy-ros-base &>/dev/null; then
        keyring=/usr/share/keyrings/ros-archive-keyring.gpg
        curl --fail --silent --show-error --location --output $keyring https://raw.githubusercontent.com/ros/rosdistro/master/ros.key
        echo "deb [signed-by=$keyring] http://packages.ros.org/ros2/ubuntu noble main" >/etc/apt/sources.list.d/ros2.list
        apt-get update
    fi
    install_packages python3-lgpio ros-jazzy-ros-base
else
    skipped+=("Jazzy and lgpio from apt, which need Ubuntu 24.04: the ROS wheels for development stand in")
fi

workspace=$prefix/workspace
mkdir -p $workspace
rsync --recursive --links --perms --delete --exclude __pycache__ "$repository"/{launch,pyproject.toml,ros,rviz,src} $workspace
ROS_EXTRAS=robot bash $workspace/ros/setup.sh
cat >$prefix/with-ros <<END
#!/bin/bash
source $workspace/ros/env.sh && exec "\$@"
END
rm -f /usr/local/bin/weld
printf '#!/bin/sh\nexec %s/with-ros python -m weld_bringup "$@"\n' $prefix >/usr/local/bin/weld
chmod 755 $prefix/with-ros /usr/local/bin/weld

configure_header
configure_hotspot
enable_services weld-trolley.service
finish $prefix/with-ros python
