"""A detector of thin dark lines, in place of the contour voter. Launch weld with own_voters:=contour."""

from contextlib import suppress

import cv2
import numpy as np
import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

#: A crack is darker than its surroundings by this share, and at least this many pixels of 0.2 mm long.
DARKER, SHORTEST_PX = 0.22, 25
#: Enough to second another voter, but not to make a finding alone.
SCORE = 0.6


def on_image(image: Image) -> None:
    bgr = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
    grey = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    around = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    lines = cv2.dilate((grey < (1 - DARKER) * around).astype(np.uint8), np.ones((3, 3), np.uint8))
    # The header says which view this answers. Answer every view, even with no detections.
    answer = Detection2DArray(header=image.header)
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(lines)[2][1:].astype(float).tolist():
        if max(width, height) >= SHORTEST_PX:
            crack = Detection2D(header=image.header, results=[ObjectHypothesisWithPose()])
            crack.results[0].hypothesis.class_id, crack.results[0].hypothesis.score = "crack", SCORE
            crack.bbox.center.position.x, crack.bbox.center.position.y = left + width / 2, top + height / 2
            crack.bbox.size_x, crack.bbox.size_y = width, height
            answer.detections.append(crack)
    answers.publish(answer)


rclpy.init()
node = rclpy.create_node("own_detector")
answers = node.create_publisher(Detection2DArray, "detections/contour", 50)
node.create_subscription(Image, "detections/views/image", on_image, 50)
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
